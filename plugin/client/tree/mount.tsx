import { Network } from 'lucide-react'
import { chunk } from '../fleet/mount.ts'
import { type Feature, lazyView, type SessionSlotProps, slot, strings } from '../shell/index.ts'

const TYPE = 'turnwise-tree'

const t = strings(
  { title: 'Agent tree', hint: 'Subagents at every level, and their messages' },
  { title: '智能体树', hint: '查看各层子智能体及其消息' },
)

export const tree: Feature = {
  needs: ['sessions', 'uiSession', 'sidebarRight', 'sidebarRightTabs'],
  mount(ctx) {
    const title = () => t('title')
    const guide = [
      {
        id: TYPE,
        order: 51,
        title,
        description: () => t('hint'),
        icon: ({ size }: { size?: number }) => <Network size={size} strokeWidth={1.5} />,
      },
    ]
    ctx.effect(() => ctx.sidebarRightTabs.register({ id: TYPE, kind: TYPE, title, guide }))
    slot(ctx, 'sidebar.right.pane.tab', { key: TYPE }, lazyView(chunk, 'AgentTree'))

    const TreeButton = lazyView(chunk, 'TreeButton')
    slot(
      ctx,
      'conversation.session.header.actions',
      { id: TYPE, order: 1000 },
      ({ sessionId, useSessions }: SessionSlotProps) => {
        const inTree = useSessions(({ byId }) =>
          Object.values(byId).some((row) => row?.origin === 'subagent' && [row.id, row.parentId].includes(sessionId)),
        )
        return inTree && <TreeButton session={sessionId} onClick={() => ctx.sidebarRight.openTab(TYPE)} />
      },
    )
  },
}
