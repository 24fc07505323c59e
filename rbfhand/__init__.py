"""3D hand pose from one depth or thermal frame, on a CPU, trained on synthetic data alone.

Names are imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rbfhand.adaptation.calibration import Calibration
    from rbfhand.adaptation.correction import Correction
    from rbfhand.api import Estimator, estimate
    from rbfhand.errors import InputError
    from rbfhand.geometry.camera import Camera
    from rbfhand.hand.anatomy import JOINT_NAMES
    from rbfhand.hand.pose import forward_kinematics
    from rbfhand.live.session import Update, watch
    from rbfhand.options import Options
    from rbfhand.rbf.regressor import RBFNRegressor
    from rbfhand.results import Hand, Result, Results

__version__ = "0.1.0"
__all__ = [
    "JOINT_NAMES",
    "Calibration",
    "Camera",
    "Correction",
    "Estimator",
    "Hand",
    "InputError",
    "Options",
    "RBFNRegressor",
    "Result",
    "Results",
    "Update",
    "estimate",
    "forward_kinematics",
    "watch",
]
_MODULES = {
    "api": ("Estimator", "estimate"),
    "options": ("Options",),
    "adaptation.calibration": ("Calibration",),
    "geometry.camera": ("Camera",),
    "adaptation.correction": ("Correction",),
    "errors": ("InputError",),
    "hand.anatomy": ("JOINT_NAMES",),
    "hand.pose": ("forward_kinematics",),
    "live.session": ("Update", "watch"),
    "rbf.regressor": ("RBFNRegressor",),
    "results": ("Hand", "Result", "Results"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"rbfhand.{module}"), name)
    raise AttributeError(f"module 'rbfhand' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
