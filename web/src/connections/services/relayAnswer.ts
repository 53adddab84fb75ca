/** The sealed answer in a message, if that comes from the sign-in's own window while it shows the relay's page. */
export function sealedAnswer(
  message: { source: unknown; origin: string; data: unknown },
  popup: { closed: boolean },
  relayOrigin: string,
) {
  // That page closes itself at once, and a message may have no source once its window is gone.
  const fromPopup = message.source === popup || (message.source === null && popup.closed)
  if (!fromPopup || message.origin !== relayOrigin) return undefined
  const { type, sealed } = Object(message.data) as Record<string, unknown>
  return type === 'ambit-relay-sign-in' && typeof sealed === 'string' ? sealed : undefined
}
