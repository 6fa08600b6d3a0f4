"""Lists the characters that spinners are drawn with, for use in a regex's brackets."""

import re

TURNING = "⠁-⣿◐-◓◴-◷"  # braille dots and quarters of a circle, which are nothing but spinners
TURNING_OR_BLANK = f"\u2800{TURNING}"
# Stars pulse, but may also be bullets.
ANY_SPINNER = re.compile(f"[{TURNING_OR_BLANK}✻✽✶✳✢]")
