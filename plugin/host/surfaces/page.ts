import { Remote, TypertRemoteService } from '@deepseek-ai/dsh-typert-protocol'
import { hostOnlyMethods } from '../../protocol.generated.ts'
import type { Context } from '../dsh/context.ts'
import type { Engine } from '../engine/engine.ts'
import type { Answer } from '../engine/link.ts'
import { faultOf } from '../fault.ts'

interface Request {
  method: string
  params?: unknown
}

function refusal({ method }: Request): Answer | undefined {
  if (typeof method === 'string' && !hostOnlyMethods.includes(method)) return undefined
  return { ok: false, error: { code: 'bad-request', message: `The page cannot call "${method}".` } }
}

/** The page's way to the engine, over DSH's own authenticated connection. Parameter names are the wire format. */
export class PageApi extends TypertRemoteService {
  constructor(
    ctx: Context,
    private readonly options: { engine: Engine },
  ) {
    super(ctx, 'turnwise')
  }

  @Remote
  async call(request: Request): Promise<Answer> {
    try {
      return (
        refusal(request) ?? { ok: true, value: await this.options.engine.request(request.method, request.params ?? {}) }
      )
    } catch (error) {
      return { ok: false, error: faultOf(error) }
    }
  }

  @Remote({ mode: 'stream' })
  async *watch(request: Request, signal: AbortSignal): AsyncGenerator<Answer> {
    const refused = refusal(request)
    if (refused) yield refused
    else yield* this.options.engine.watch(request.method, request.params ?? {}, signal)
  }
}
