import { type Feature, guarded, lazyView, type RootSlotProps, slot, useArchived, useLive } from '../shell/index.ts'

const chunk = () => __loadChunk<typeof import('../chunks/recovery.tsx')>('./client.recovery.js')
const FailedTurnCards = lazyView(chunk, 'FailedTurnCards')

function Overlay({ useSessionStatus }: RootSlotProps) {
  const { value } = useLive('recovery.list', {})
  const asking = useSessionStatus((statuses) => [...statuses.values()].some((status) => status.pendingInteraction))
  const archived = useArchived()
  const turns = value?.turns.filter(({ session }) => !archived.includes(session)) ?? []
  return !asking && value && turns.length > 0 && <FailedTurnCards {...value} turns={turns} />
}

export const recovery: Feature = {
  needs: ['connection', 'remote', 'workspaces'],
  mount: (ctx) => slot(ctx, 'shell.overlay', { id: 'turnwise-recovery' }, guarded(Overlay)),
}
