import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'

/** A port that stands for another host. It counts connections, also those over which nothing is sent. */
export async function listen() {
  let connections = 0
  const server = createServer((socket) => {
    connections++
    socket
      .on('error', () => {})
      .end('HTTP/1.1 204 No Content\r\n\r\n')
      .resume()
      .unref()
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url,
    /** Ends it, and returns how many came. It makes a last one itself, so that all before that have been counted. */
    async close() {
      await fetch(url)
      server.close()
      return connections - 1
    },
  }
}
