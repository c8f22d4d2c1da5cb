// Each script only hands the words to `belay completion` and shows its answer, so a saved one outlives an upgrade.
// An answer holds titles that users and agents wrote. No script may expand or evaluate any of it.

import type { Suggestions } from "./suggest.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

/** The first line is `files` or `words`. Each further line is a word, and its title after a tab. */
export function renderAnswer(suggestions: Suggestions): string {
  if (suggestions === "files") return suggestions;
  return ["words", ...suggestions.map(({ id, title }) => (title ? `${id}\t${title}` : id))].join("\n");
}

/** It keeps to what bash 3.2 has, which is the bash of macOS. */
const BASH = `_belay() {
  local rest=\${COMP_LINE:0:COMP_POINT} words=() word kind title i
  # Bash splits words at = and :, so join those that have no space between them.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if [[ $i == 0 || $rest == [[:space:]]* ]]; then words+=(""); fi
    rest=\${rest#"\${rest%%[![:space:]]*}"}
    word=\${COMP_WORDS[i]}
    if [[ $i == "$COMP_CWORD" ]]; then word=$rest; fi
    words[\${#words[@]} - 1]+=$word
    rest=\${rest#"$word"}
  done
  # It replaces only $2, which is the part of the word after such a mark.
  local kept=\${words[\${#words[@]} - 1]%"$2"}
  COMPREPLY=()
  {
    read -r kind
    while read -r word title; do COMPREPLY+=("\${word#"$kept"}"); done
  } <<<"$(command belay completion bash -- "\${words[@]:1}" 2>/dev/null)"
  # Bash 3.2 has no compopt, so it offers files wherever there is nothing else.
  if [[ $kind != files ]]; then compopt +o default 2>/dev/null || :; fi
}
complete -o default -F _belay belay`;

const ZSH = `#compdef belay
_belay() {
  local -a answer offers
  local line
  answer=("\${(@f)$(command belay completion zsh -- "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  if [[ $answer[1] == files ]]; then
    compset -P '--[^=]#='
    _files
    return
  fi
  # _describe takes a backslash for an escape, and the first colon for the end of the word.
  for line in "\${(@)answer[2,-1]}"; do offers+=("\${\${line//\\\\/\\\\\\\\}/$'\\t'/:}"); done
  _describe -V belay offers
}
if [[ $funcstack[1] == _belay ]]; then
  _belay "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _belay belay
fi`;

const FISH = `# Fails where a file is taken, so that the rule below does not apply and fish offers files.
function __belay_ask
    set -l words (commandline -opc)
    set -e words[1]
    set -l typed (commandline -ct)
    set -g __belay_answer (command belay completion fish -- $words "$typed" 2>/dev/null)
    test "$__belay_answer[1]" != files
end
complete -c belay -e
complete -c belay -n __belay_ask -f -k -a '(string join -- \\n $__belay_answer[2..])'`;

export const SCRIPTS: Record<(typeof SHELLS)[number], string> = { bash: BASH, zsh: ZSH, fish: FISH };
