const latest = new Map<string, Promise<unknown>>()

/**
 * Makes a request once the earlier ones about the same subject have ended, so that none overtakes another:
 * a message must not run before the switch to plan mode that came first.
 */
export function inOrder<Result>(subject: string, request: () => Promise<Result>) {
  const result = (latest.get(subject) ?? Promise.resolve()).then(request)
  const ended: Promise<unknown> = result
    .catch(() => {})
    .then(() => latest.get(subject) === ended && latest.delete(subject))
  latest.set(subject, ended)
  return result
}
