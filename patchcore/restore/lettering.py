"""Lines of text as a picture, from a 5×7 dot-matrix font."""

import numpy as np

# Each glyph is five columns from left to right; bit 0 of a column is its top row.
GLYPHS = {
    "A": "7e1111117e", "B": "7f49494936", "C": "3e41414122", "D": "7f4141221c", "E": "7f49494941",
    "F": "7f09090901", "G": "3e4149497a", "H": "7f0808087f", "I": "00417f4100", "J": "2040413f01",
    "K": "7f08142241", "L": "7f40404040", "M": "7f020c027f", "N": "7f0408107f", "O": "3e4141413e",
    "P": "7f09090906", "Q": "3e4151215e", "R": "7f09192946", "S": "4649494931", "T": "01017f0101",
    "U": "3f4040403f", "V": "1f2040201f", "W": "3f4038403f", "X": "6314081463", "Y": "0708700807",
    "Z": "6151494543", " ": "0000000000",
}  # fmt: skip
GLYPH_HEIGHT, ADVANCE = 7, 6
PANGRAMS = (
    "THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG PACK MY BOX WITH FIVE DOZEN LIQUOR JUGS "
    "SPHINX OF BLACK QUARTZ JUDGE MY VOW HOW VEXINGLY QUICK DAFT ZEBRAS JUMP "
)


def text_line(width: int, rng: np.random.Generator) -> np.ndarray:
    """(7, width) bool, True on the ink: running text that starts at a random word."""
    code = bytes.fromhex("".join(GLYPHS[letter] + "00" for letter in PANGRAMS))
    columns = np.frombuffer(code, np.uint8)
    start = ADVANCE * rng.choice([place + 1 for place, letter in enumerate(PANGRAMS) if letter == " "])
    line = columns.take(start + np.arange(width), mode="wrap")
    return np.unpackbits(line[None], axis=0, count=GLYPH_HEIGHT, bitorder="little").astype(bool)
