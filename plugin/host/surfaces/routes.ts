import type { IncomingMessage } from 'node:http'
import type { Fault, JsonValue, RouteReply } from '../../protocol.generated.ts'
import { limits } from '../../protocol.generated.ts'
import type { Dispose } from '../dsh/context.ts'
import { faultOf } from '../fault.ts'
import type { Host } from '../host.ts'

/** One replaced plugin's routes, and how it writes an error. */
export interface Routes {
  path: string
  error(fault: Fault): JsonValue
}

export const FLOW_QUEUE_ROUTES: Routes = { path: '/flow-queue/api', error: ({ code, message }) => ({ code, message }) }
export const PIPELINE_ROUTES: Routes = { path: '/pipeline-api', error: ({ message }) => message }

async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = []
  const limit = limits.routeBodyBytes
  let size = 0
  // A body past the limit is read and dropped: a client that is still writing would not see the refusal.
  for await (const chunk of request) {
    size += chunk.length
    if (size <= limit) chunks.push(chunk)
  }
  return size <= limit ? new TextDecoder().decode(Buffer.concat(chunks)) : undefined
}

async function answer({ ctx, engine }: Host, routes: Routes, request: IncomingMessage): Promise<RouteReply> {
  const refuse = (status: number, fault: Fault): RouteReply => ({
    status,
    body: { ok: false, error: routes.error(fault) },
  })
  try {
    const connection = ctx.get('connection')
    if (!connection?.requestRejection) {
      return refuse(403, { code: 'forbidden', message: 'This DSH cannot check who is calling.' })
    }
    const rejection = connection.requestRejection(request)
    if (rejection) return refuse(rejection, { code: 'forbidden', message: 'Log in to DSH first.' })
    const body = await readBody(request)
    if (body === undefined) {
      return refuse(413, {
        code: 'too-large',
        message: `The request's body is larger than ${limits.routeBodyBytes / 2 ** 20} MiB.`,
      })
    }
    return await engine.call('route.handle', { method: request.method ?? 'GET', url: request.url ?? '', body })
  } catch (error) {
    return refuse(500, faultOf(error))
  }
}

export function serveRoutes(host: Host, routes: Routes): Dispose {
  return host.ctx.inject(['webServer'], (ctx) => {
    ctx.effect(() =>
      ctx.webServer.register({
        kind: 'prefix',
        path: routes.path,
        async handler(request, response) {
          const { status, body } = await answer(host, routes, request)
          request.resume()
          response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', 'cache-control': 'no-store' })
          response.end(JSON.stringify(body))
        },
      }),
    )
  }).dispose
}
