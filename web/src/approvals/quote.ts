const plain = /^[\p{L}\p{N}_./:,+@%=-]+$/u

/** Writes argv as a shell would read it, so that each argument's bounds are plain. */
export const joinArgv = (argv: string[]) =>
  argv
    .map((word, index) =>
      plain.test(word) && !(index === 0 && word.includes('=')) ? word : `'${word.replaceAll("'", "'\\''")}'`,
    )
    .join(' ')
