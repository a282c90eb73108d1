import pytest

from hsdisctl.privacy.registers import shown_register


@pytest.mark.parametrize(
    ("value", "forms_address", "is_shown"),
    [
        (0, False, True),
        (1, False, False),
        (2**48 - 1, True, True),
        (2**48, True, False),
        (2**64 - 2**48, True, True),
        (2**64 - 2**48 - 1, True, False),
    ],
)
def test_only_zero_and_what_could_be_the_faults_address_are_shown(value, forms_address, is_shown):
    assert shown_register(value, forms_address) == (value if is_shown else None)
