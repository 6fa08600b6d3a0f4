"""The screen lane, which finds the new lines in the screens of a program that paints."""
