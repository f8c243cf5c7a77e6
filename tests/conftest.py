"""pytest puts this file's directory on the import path, which is how tests find program.py."""

import pytest

pytest.register_assert_rewrite("program")
