"""The formats of the agents' session files. A new agent needs one module here, and an entry below."""

from agentwire_tui.features.session_files.formats.aider import AiderFiles
from agentwire_tui.features.session_files.formats.claude import ClaudeFiles
from agentwire_tui.features.session_files.formats.codex import CodexFiles
from agentwire_tui.features.session_files.formats.copilot import CopilotFiles
from agentwire_tui.features.session_files.formats.files import AgentFiles
from agentwire_tui.features.session_files.formats.gemini import GeminiFiles
from agentwire_tui.features.session_files.formats.opencode import KiloFiles, OpenCodeFiles
from agentwire_tui.features.session_files.formats.pi import PiFiles
from agentwire_tui.features.session_files.formats.qwen import QwenFiles

FORMATS: dict[str, type[AgentFiles]] = {
    "claude": ClaudeFiles,
    "codex": CodexFiles,
    "gemini": GeminiFiles,
    "copilot": CopilotFiles,
    "kilo": KiloFiles,
    "opencode": OpenCodeFiles,
    "qwen": QwenFiles,
    "pi": PiFiles,
    "aider": AiderFiles,
}
