"""What this processor can do."""

from llvmlite import binding


def has_bfloat16() -> bool:
    return bool(binding.get_host_cpu_features().get("avx512bf16"))
