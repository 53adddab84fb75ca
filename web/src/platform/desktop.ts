// What ambit-desktop's window does for the page. desktop/window.go is the other end.

interface Port {
  postMessage(message: string): void
}

const webview = globalThis as { webkit?: { messageHandlers?: { external?: Port } }; chrome?: { webview?: Port } }
const port = webview.webkit?.messageHandlers?.external ?? webview.chrome?.webview
// Other programs' web views have such a port too, so the window says in its link that it is Ambit's.
if (port && new URLSearchParams(location.hash.slice(1)).has('desktop')) sessionStorage.setItem('desktop', 'yes')

export const onDesktop = Boolean(port && sessionStorage.getItem('desktop'))

const waiting = new Map<string, (value: string) => void>()

function post(request: object, onAnswer?: (value: string) => void) {
  const id = crypto.randomUUID()
  if (onAnswer) waiting.set(id, onAnswer)
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- a web view's port has no origin
  port?.postMessage(JSON.stringify({ id, ...request }))
  return id
}

/** Shows the system's dialog. The path is empty if the user chose none. */
export const pickFolder = (title: string) => new Promise<string>((resolve) => post({ kind: 'folder', title }, resolve))

/** Returns what takes the notification away again. */
export function notifyOnDesktop(title: string, body: string, onClick: () => void) {
  const id = post({ kind: 'notify', title, body }, onClick)
  return () => {
    waiting.delete(id)
    post({ kind: 'withdraw', id })
  }
}

/** Opens a link in a new tab or, from the desktop window, in the browser. */
export function openOutside(url: string) {
  if (onDesktop) post({ kind: 'link', url })
  else open(url, '_blank', 'noopener,noreferrer')
}

function followLink(event: MouseEvent) {
  const link = event.target instanceof Element ? event.target.closest('a') : null
  if (!link?.href || link.origin === location.origin || event.button > 1) return
  event.preventDefault()
  openOutside(link.href)
}

export function joinDesktop() {
  // Wails holds back the window's answers until it has this message.
  // oxlint-disable-next-line unicorn/require-post-message-target-origin -- as above
  port?.postMessage('wails:runtime:ready')
  addEventListener('ambit-desktop', (event) => {
    const { id, value } = (event as CustomEvent<{ id: string; value: string }>).detail
    waiting.get(id)?.(value)
    waiting.delete(id)
  })
  addEventListener('click', followLink)
  addEventListener('auxclick', followLink)
}
