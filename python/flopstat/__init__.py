"""How close a block of code is to its GPU's peak.

with flopstat.profile() as p:
    a @ b
print(p.flop["tensor_bf16"], p.report())
"""

from typing import TYPE_CHECKING

__all__ = ["Profile", "ProfileError", "attach", "profile"]

if TYPE_CHECKING:
    from flopstat._profile import Profile, ProfileError, attach, profile
else:
    # The command starts through this package, and would wait for imports that it never uses.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'flopstat' has no attribute {name!r}")
        from flopstat import _profile

        return getattr(_profile, name)

    def __dir__() -> list[str]:
        return __all__
