"""Makes the user's triggers apply on every host: sends them, and acts on their hits."""
