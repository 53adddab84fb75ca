// Every tab offers to run the provider "browser" when Ambit calls for one, and Ambit takes the first.
import { EventSourceParserStream } from 'eventsource-parser/stream'
import { api, data } from '../../api/client'
import type { Schemas } from '../../api/types'
import { canRunModels } from './abilities'
import type { Host } from './host'

/** How long a tab that is hidden, or cannot run a model, leaves it to a better one. */
const headStart = 500

/** Ends at once unless this tab is taken, and otherwise when Ambit lets it go. */
export async function offerTab() {
  if (document.hidden || !canRunModels()) await new Promise((resolve) => setTimeout(resolve, headStart))
  const hosting = new AbortController()
  const { signal } = hosting
  const leave = () => hosting.abort()
  // A page that is frozen or kept for Back would hold the stream and do nothing.
  document.addEventListener('freeze', leave, { signal })
  addEventListener('pagehide', leave, { signal })
  let host: Host | undefined
  try {
    const body = await data(api.POST('/api/v1/device/host', { parseAs: 'stream', signal }))
    const parser = new EventSourceParserStream({ onComment: () => host?.showLife() })
    const orders = body?.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader()
    for (let order = await orders?.read(); order?.value; order = await orders?.read()) {
      host ??= new (await import('./host')).Host(leave)
      host.take((JSON.parse(order.value.data) as Schemas['BrowserOrder']).turn)
    }
  } catch {
    // Ambit sees the stream end, and calls again if it has to.
  } finally {
    leave()
    host?.close()
  }
}
