import { call, isOutage, type Live, type Method, type Params, type Reply, toFault } from 'dsh-turnwise/client'
import { useEffect, useState } from 'react'
import { parseExact } from '../../numbers.ts'

const OUTAGE_PAUSE_MS = 1000

/**
 * Like `useLive`, but asks again only when `stamp` changes. It is for flows and outputs, which can be megabytes and
 * would be read anew with every step of every run.
 */
export function useSnapshot<M extends Method>(method: M, params: Params<M> | null, stamp = ''): Live<Reply<M>> {
  const about = params && JSON.stringify([method, params])
  const [held, setHeld] = useState<Live<Reply<M>> & { about?: string }>({})
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new stamp asks again
  useEffect(() => {
    if (!about) return
    const [name, args]: [M, Params<M>] = parseExact(about)
    let wanted = true
    const ask = async () => {
      try {
        const value = await call(name, args)
        if (wanted) setHeld({ about, value })
      } catch (thrown) {
        const error = toFault(thrown)
        if (wanted) setHeld((before) => ({ ...(before.about === about && before), about, error }))
        if (isOutage(error)) setTimeout(() => wanted && ask(), OUTAGE_PAUSE_MS)
      }
    }
    void ask()
    return () => {
      wanted = false
    }
  }, [about, stamp])
  return held.about === about ? held : {}
}
