"""3D hand pose from one depth frame."""
