import { useEffect, useState } from 'react'
import { type Live, type Method, type Params, type Reply, watch } from '../shared/index.ts'

/**
 * Like `useLive`, but asks again only when `stamp` changes. It is for flows and outputs, which can be megabytes and
 * would be read anew with every step of every run.
 */
export function useSnapshot<M extends Method>(method: M, params: Params<M>, stamp: string): Live<Reply<M>> {
  const query = JSON.stringify([method, params, stamp])
  const [held, setHeld] = useState<Live<Reply<M>>>({})
  useEffect(() => {
    const [name, args]: [M, Params<M>] = JSON.parse(query)
    const stop = watch(name, args, (answer) => {
      setHeld((before) => (answer.ok ? { value: answer.value } : { ...before, error: answer.error }))
      if (answer.ok) stop()
    })
    return stop
  }, [query])
  return held
}
