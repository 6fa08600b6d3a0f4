description: The terminal's own background and colours.
terminal: true
primary: blue
secondary: magenta
accent: cyan
success: green
warning: yellow
error: red
