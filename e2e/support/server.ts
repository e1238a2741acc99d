import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'

/** Answers requests on a free port of the loopback address, and gives its origin. */
export async function serve(answer: RequestListener): Promise<string> {
  const server = createServer(answer)
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}

/** A server for `fetch` steps. It notes each request, and answers one under `/hold` when its entry in `held` is called. */
export async function listen() {
  const seen: { path: string; key: unknown }[] = []
  const held = new Map<string, () => void>()
  const url = await serve(({ url: path = '', headers: { 'x-key': key } }, response) => {
    seen.push({ path, key })
    const answer = () => void response.end(`you sent ${key}`)
    if (path.startsWith('/hold')) held.set(path, answer)
    else answer()
  })
  return { url, seen, held }
}
