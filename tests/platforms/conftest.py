import pytest


@pytest.fixture
def changed():
    """Settings with some keys of some tables replaced, checked as a file's would be."""

    def change(settings, **tables):
        old = settings.model_dump(by_alias=True)
        return settings.model_validate(
            old | {name: old[name] | new for name, new in tables.items()}
        )

    return change
