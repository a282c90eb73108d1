"""Questions about a path that answer no where pathlib's raise: a name too long, a closed folder."""

import os

exists = os.path.exists
is_file = os.path.isfile
is_folder = os.path.isdir
is_link = os.path.islink
