description: Light and neutral.
background: "#ffffff"
surface: "#f3f5f8"
panel: "#e2e6ed"
foreground: "#10141b"
primary: "#0b57c2"
secondary: "#7435c2"
accent: "#00707c"
success: "#14742f"
warning: "#955700"
error: "#c21f33"
muted: 70
faint: 52
