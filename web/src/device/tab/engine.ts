// The page's end of the worker that holds a model.
import type { Schemas } from '../../api/types'

export type Report = Schemas['BrowserReport']

export type Task = { load: Blob; window: number; gpu: boolean } | { answer: string }
export type ToWorker = { id: number } & (Task | { stop: true })
/** A task ends with `done`, which for a load is no part of its report, or with an error. */
export type FromWorker = { id: number; report: Report; done?: boolean; error?: string; crashed?: boolean }

export class Engine {
  /** It cannot take another task. */
  dead = false
  #tasks = 0
  readonly #worker = new Worker(new URL('./engine.worker.ts', import.meta.url), { type: 'module' })

  /** Gives the worker a task, and passes on its reports until the task ends or is stopped. */
  run(task: Task, signal: AbortSignal, report: (news: Report) => void) {
    const id = ++this.#tasks
    const over = new AbortController()
    const until = { signal: over.signal }
    const post = (message: ToWorker) => this.#worker.postMessage(message)
    return new Promise<void>((resolve, reject) => {
      const fail = (reason: string, crashed?: boolean) => {
        if (crashed) this.close()
        reject(new Error(reason))
      }
      const hear = ({ data }: MessageEvent<FromWorker>) => {
        if (data.id !== id) return
        if (data.error) return fail(data.error, data.crashed)
        report(data.report)
        if (data.done) resolve()
      }
      const stop = () => {
        post({ id, stop: true })
        fail('stopped', 'load' in task)
      }
      if (signal.aborted) return stop()
      this.#worker.addEventListener('message', hear, until)
      this.#worker.addEventListener('error', (event) => fail(event.message || 'its worker did not start', true), until)
      signal.addEventListener('abort', stop, until)
      post({ id, ...task })
    }).finally(() => over.abort())
  }

  /** Ends the worker and those that it started, which frees the model's memory. */
  close() {
    this.dead = true
    this.#worker.terminate()
  }
}
