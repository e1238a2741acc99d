import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'

/** A server for `fetch` steps. It notes each request, and answers one under `/hold` when its entry in `held` is called. */
export async function listen() {
  const seen: { path: string; key: unknown }[] = []
  const held = new Map<string, () => void>()
  const server = createServer(({ url: path = '', headers: { 'x-key': key } }, response) => {
    seen.push({ path, key })
    const answer = () => void response.end(`you sent ${key}`)
    if (path.startsWith('/hold')) held.set(path, answer)
    else answer()
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen, held }
}
