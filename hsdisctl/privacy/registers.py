"""A core's registers may hold anything of the program's. Only the address that faulted is shown."""

_ADDRESS_BITS = 48


def could_be_address(value: int) -> bool:
    """Or a small negative index. Anything else was data, such as text that overwrote a pointer."""
    return value >> _ADDRESS_BITS in (0, 0xFFFF)


def shown_register(value: int, forms_address: bool) -> int | None:
    """A zero is shown too, since it explains a division's fault and tells nothing else."""
    return value if not value or (forms_address and could_be_address(value)) else None
