description: Light and warm.
background: "#fbf6ea"
surface: "#f2ebd9"
panel: "#e4dac2"
foreground: "#1e1810"
primary: "#1d5a96"
secondary: "#85388c"
accent: "#0c6c66"
success: "#3f6d12"
warning: "#915200"
error: "#b3261e"
muted: 70
faint: 52
