import pytest

import harness
from harness.config.objects import name_of


@pytest.mark.parametrize("name", harness.__all__)
def test_every_export_loads_and_is_stored_by_its_short_name(name):
    assert name_of(getattr(harness, name)) == f"harness.{name}"
