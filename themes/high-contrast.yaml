description: White and bright colours on black.
background: "#000000"
surface: "#000000"
panel: "#262626"
foreground: "#ffffff"
primary: "#66c2ff"
secondary: "#f0a8ff"
accent: "#33ffff"
success: "#5cff5c"
warning: "#ffee33"
error: "#ff8080"
muted: 90
faint: 70
