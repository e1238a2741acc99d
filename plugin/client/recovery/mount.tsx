import { type Feature, guarded, lazyView, type RootSlotProps, slot, useLive } from '../shell/index.ts'

const chunk = () => __loadChunk<typeof import('../chunks/recovery.tsx')>('./client.recovery.js')
const FailedTurnCards = lazyView(chunk, 'FailedTurnCards')

function Overlay({ useSessionStatus }: RootSlotProps) {
  const { value } = useLive('recovery.list', {})
  const asking = useSessionStatus((statuses) => [...statuses.values()].some((status) => status.pendingInteraction))
  return !asking && !!value?.turns.length && <FailedTurnCards {...value} />
}

export const recovery: Feature = {
  needs: ['connection', 'remote'],
  mount: (ctx) => slot(ctx, 'shell.overlay', { id: 'turnwise-recovery' }, guarded(Overlay)),
}
