// Draws Mermaid diagrams as SVG text. A worker has no page and no token, and the server gives this one no network.
import mermaid from '@mermaid-js/mermaid-base'

export interface DiagramRequest {
  source: string
  dark: boolean
}

/** The common kinds. Each further one would add to the binary. */
const registered = mermaid.registerPlugins([
  { id: 'flowchart', loader: () => import('@mermaid-js/diagram-flowchart') },
  { id: 'sequence', loader: () => import('@mermaid-js/diagram-sequence') },
  { id: 'class', loader: () => import('@mermaid-js/diagram-class') },
  { id: 'state', loader: () => import('@mermaid-js/diagram-state') },
  { id: 'er', loader: () => import('@mermaid-js/diagram-er') },
  { id: 'gantt', loader: () => import('@mermaid-js/diagram-gantt') },
  { id: 'pie', loader: () => import('@mermaid-js/diagram-pie') },
  { id: 'gitGraph', loader: () => import('@mermaid-js/diagram-gitgraph') },
  { id: 'mindmap', loader: () => import('@mermaid-js/diagram-mindmap') },
  { id: 'timeline', loader: () => import('@mermaid-js/diagram-timeline') },
  { id: 'xychart', loader: () => import('@mermaid-js/diagram-xychart') },
  { id: 'journey', loader: () => import('@mermaid-js/diagram-journey') },
  { id: 'quadrantChart', loader: () => import('@mermaid-js/diagram-quadrant') },
])

async function draw({ source, dark }: DiagramRequest) {
  await registered
  mermaid.initialize({ theme: dark ? 'dark' : 'default', securityLevel: 'strict', gantt: { useWidth: 680 } })
  return (await mermaid.render('diagram', source)).svg
}

addEventListener('message', async ({ data }: MessageEvent<DiagramRequest>) => {
  postMessage(await draw(data).catch(() => null))
})
