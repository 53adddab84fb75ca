import { inOrder } from '../api/order'
import { svgAddress } from '../ui/svg'
import type { DiagramRequest } from './diagram.worker'

/** A diagram that takes longer is given up, so that it holds up no other. */
const timeLimit = 20_000

let worker: Worker | undefined

function ask(request: DiagramRequest) {
  const asked = (worker ??= new Worker(new URL('./diagram.worker.ts', import.meta.url), { type: 'module' }))
  let timer: number
  return new Promise<string | null>((resolve, reject) => {
    const giveUp = () => {
      asked.terminate()
      worker = undefined
      reject(new Error('The diagram was not drawn.'))
    }
    timer = window.setTimeout(giveUp, timeLimit)
    asked.onerror = giveUp
    asked.onmessage = ({ data }: MessageEvent<string | null>) => resolve(data)
    asked.postMessage(request)
  }).finally(() => clearTimeout(timer))
}

/** The address of a diagram's image, or null if its source is broken or of a kind that is not included. */
export async function drawDiagram(request: DiagramRequest) {
  const svg = await inOrder('diagrams', () => ask(request))
  return svg === null ? null : svgAddress(svg)
}
