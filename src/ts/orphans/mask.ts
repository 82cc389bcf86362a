const MASK = '***';
const MAX_COMMAND_LENGTH = 4096;

const SECRET_NAME = '(?:token|secret|passw(?:or)?d|pwd|key|auth|authorization|credentials?|cookie|(?<![a-z])pat)';
const SECRET_FLAG = new RegExp(String.raw`^--?[\w-]{0,40}${SECRET_NAME}$`, 'i');

/** The first group of each pattern stays, and the rest of the match is masked. */
const SECRETS = [
  /(\b(?:bearer|basic) )[^\s"']+/gi,
  new RegExp(String.raw`(${SECRET_NAME}\\?["']?(?:=|: ?)\\?["']?)(?!bearer |basic )[^\s"'&\\]+`, 'gi'),
  new RegExp(String.raw`((?:^|\s)--?[\w-]{0,40}${SECRET_NAME} ["']?)[^\s"'-][^\s"']*`, 'gi'),
  /(:\/\/[^\s/:@]{0,100}:)[^\s/]{1,300}(?=@)/g,
  /()\b(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|AIza|eyJ)(?=[\w.-]{0,40}[\dA-Z])[\w.-]{12,}/g,
  /()(?<![a-z\d])(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])[a-z\d]{24,}/gi,
];

export function maskSecrets(text: string): string {
  return SECRETS.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), text);
}

/** A command line as one string that is fit to show. */
export function maskedCommand(argv: readonly string[]): string {
  const words = argv.map((word, i) => (SECRET_FLAG.test(argv[i - 1] ?? '') && word[0] !== '-' ? MASK : word));
  const line = words.join(' ').trimEnd();
  return maskSecrets(line.slice(0, 2 * MAX_COMMAND_LENGTH)).slice(0, MAX_COMMAND_LENGTH);
}
