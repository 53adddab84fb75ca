// Runs llama.cpp. Ambit knows this file by its name, and serves it with the one policy that allows WebAssembly.
import { Wllama, WllamaRuntimeError, type ChatCompletionParams } from '@wllama/wllama'
import wasm from '@wllama/wllama/esm/wasm/wllama.wasm?url'
import { threadCount } from './abilities'
import type { FromWorker, Report, Task, ToWorker } from './engine'

type SendReport = (report: Report) => void

/** What llama.cpp logs says more than what the library throws. */
let complaints: string[] = []
const noCause = /^\s*$|^Stack trace|^Model returned|Failed to get an adapter/
let onGPU = false

function note(line: unknown) {
  // The library only logs that its own worker has failed, and would wait for it for ever.
  if (line instanceof Event) reportError(new Error((line as ErrorEvent).message || 'WebAssembly did not start'))
  else if (typeof line === 'string' && !noCause.test(line)) complaints.push(line)
}

function watch(line: unknown) {
  if (typeof line === 'string' && /offloaded [1-9]\d*\/\d+ layers/.test(line)) onGPU = true
}

const llama = new Wllama({ default: wasm }, { logger: { debug: watch, log: watch, warn: watch, error: note } })
// Its build for older browsers would come from a CDN.
llama.setCompat(null)

/** The library reads a file piece by piece, which shows how far it is. */
function watched(content: Blob, onRead: (share: number) => void) {
  let read = 0
  const file = new Blob([content])
  file.slice = (start, end) => {
    const piece = content.slice(start, end)
    onRead(Math.min((read += piece.size) / content.size, 1))
    return piece
  }
  return file
}

async function load(file: Blob, window: number, gpu: boolean, tell: SendReport) {
  await llama.loadModel([watched(file, (share) => tell({ loading: share * 100 }))], {
    n_ctx: window,
    n_parallel: 1,
    n_threads: threadCount(),
    jinja: true,
    warmup: false,
    // A stop and the progress both wait for the end of a batch.
    ...(gpu ? { n_batch: 512 } : { n_batch: 32, n_gpu_layers: 0 }),
  })
  if (!llama.getLoadedContextInfo().n_vocab) throw new Error('llama.cpp refused the file')
  tell({ threads: llama.getNumThreads(), gpu: onGPU })
}

async function answer(request: string, abortSignal: AbortSignal, tell: SendReport) {
  const fields = { ...(JSON.parse(request) as ChatCompletionParams), return_progress: true }
  await llama.createChatCompletion({
    ...fields,
    stream: true,
    abortSignal,
    onData: (chunk) => tell({ chunks: [JSON.stringify(chunk)] }),
  })
}

async function runTask(id: number, task: Task, signal: AbortSignal) {
  const post = (message: Partial<FromWorker>) => postMessage({ id, report: {}, ...message } satisfies FromWorker)
  const tell: SendReport = (report) => post({ report })
  complaints = []
  try {
    signal.throwIfAborted()
    await ('load' in task ? load(task.load, task.window, task.gpu, tell) : answer(task.answer, signal, tell))
    post({ done: true })
  } catch (error) {
    const crashed = 'load' in task || error instanceof WllamaRuntimeError || !(error instanceof Error)
    post({ error: complaints[0]?.trim() || (error instanceof Error && error.message) || String(error), crashed })
  }
}

let latest = new AbortController()
let queue = Promise.resolve()

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  latest.abort()
  if ('stop' in data) return
  const { signal } = (latest = new AbortController())
  queue = queue.then(() => runTask(data.id, data, signal))
})
