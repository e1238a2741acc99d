import { once } from 'node:events'
import WebSocket from 'ws'

/** One of DSH's remote streams, collected as it arrives. Wait on it with `expect.poll`. */
export class Stream {
  readonly items: unknown[] = []

  private constructor(private readonly socket: WebSocket) {
    socket.on('message', (text) => {
      const frame = JSON.parse(text.toString())
      if (frame.type === 'item') this.items.push(frame.value)
    })
    // A DSH that is killed resets the connection.
    socket.on('error', () => {})
  }

  static async open(origin: string, cookie: string, endpoint: string, args: object): Promise<Stream> {
    const socket = new WebSocket(`${origin}/api/remote.mux`, { origin, headers: { cookie } })
    const stream = new Stream(socket)
    await once(socket, 'open')
    socket.send(JSON.stringify({ type: 'open', streamId: 'test', endpoint, payload: { args } }))
    return stream
  }

  close(): void {
    this.socket.close()
  }
}
