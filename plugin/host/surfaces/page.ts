import { Remote, TypertRemoteService } from '@deepseek-ai/dsh-typert-protocol'
import { parseExact, withDigitsAsText } from '../../numbers.ts'
import { hostOnlyMethods } from '../../protocol.generated.ts'
import * as words from '../../words.generated.ts'
import type { Context } from '../dsh/context.ts'
import type { Engine } from '../engine/engine.ts'
import type { Answer } from '../engine/link.ts'
import { CodedError, faultOf } from '../fault.ts'
import { refuseRounded } from './plain.ts'

interface Request {
  method: string
  params?: unknown
  /** The params as JSON text, in which DSH rounds no number. The answer's value is then JSON text too. */
  json?: string
}

function paramsOf({ method, params, json }: Request): unknown {
  if (typeof method !== 'string' || hostOnlyMethods.includes(method)) {
    throw new CodedError('bad-request', words.notForThePage({ method: String(method) }))
  }
  if (json !== undefined) return parseExact(json)
  refuseRounded(params)
  return params ?? {}
}

const answer = ({ json }: Request, value: unknown): Answer => ({
  ok: true,
  value: json === undefined ? withDigitsAsText(value) : JSON.stringify(value ?? null),
})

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
      return answer(request, await this.options.engine.request(request.method, paramsOf(request)))
    } catch (error) {
      return { ok: false, error: faultOf(error) }
    }
  }

  @Remote({ mode: 'stream' })
  async *watch(request: Request, signal: AbortSignal): AsyncGenerator<Answer> {
    let params: unknown
    try {
      params = paramsOf(request)
    } catch (error) {
      yield { ok: false, error: faultOf(error) }
      return
    }
    for await (const item of this.options.engine.watch(request.method, params, signal)) {
      yield item.ok ? answer(request, item.value) : item
    }
  }
}
