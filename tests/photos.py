"""Synthetic photos."""

import io

from PIL import Image


def photo(shade=0, size=(150, 100), form="PNG"):
    file = io.BytesIO()
    Image.new("RGB", size, (shade % 256, shade // 256, 90)).save(file, form)
    return file.getvalue()
