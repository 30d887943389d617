/** To CommonMark, a comment in front matter of YAML or TOML would be a heading, and so would its last line. */
export const FRONT_MATTER =
  /^(?:---[ \t]*(?:\r?\n[ \t]*(?:#.*)?)*(?:\r?\n[^\s#:][^\n:]*:[^]*?)?\r?\n(?:---|\.\.\.)|\+\+\+\r?\n[^]*?\n\+\+\+)[ \t]*(?=\r?\n|$)/;
