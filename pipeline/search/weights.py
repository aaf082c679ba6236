"""How much each signal counts. Every signal runs from 0 to 1."""

WORD_WEIGHTS = {
    "words": 1,
    "names": 0.3,
    "file_text": 0.6,
    "file_names": 0.3,
    "file_path": 0.4,
    "defines": 1.5,
}
MEANING_WEIGHT = 2
LITERAL_WEIGHT = 1

TOTAL_WEIGHT = sum(WORD_WEIGHTS.values()) + MEANING_WEIGHT + LITERAL_WEIGHT
MEANING_SHARE = MEANING_WEIGHT / TOTAL_WEIGHT
