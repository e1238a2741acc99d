// What the user should know about this installation: the switch-over, a rival plugin, a feature that DSH lacks.
import type { ReactNode } from 'react'
import { Button, language, Notice, phrases, Surface, said, service, useLive } from '../shared/index.ts'
import css from './notices.css'
import { SwitchOver } from './switch-over.tsx'

declare module '../shell/dsh.ts' {
  interface Services {
    pluginNavigation: { openBundle(name: string): void }
  }
}

const t = phrases({
  rival: ['Remove {name}', '请移除 {name}'],
  rivalWhy: [
    'Turnwise replaces it. While it is enabled, it keeps the tools, routes or automatic continuing that both offer.',
    'Turnwise 已取代该插件。在它启用期间，两者都提供的工具、接口或自动继续仍由它负责。',
  ],
  openPlugin: ['Open its page', '打开插件页'],
  unavailable: ['Not available in this DSH', '当前 DSH 不支持以下功能'],
})

const FEATURES_ZH: Record<string, string | undefined> = {
  subagents: '子智能体',
  'messages to subagents': '给子智能体发消息',
  commands: '斜杠命令',
  attachments: '附件',
  'attachments on cards': '卡片上的附件',
  sandbox: '沙箱',
  'sessions that are not loaded': '未加载的会话',
  'HTTP routes': 'HTTP 接口',
  'files changed by commands': '命令改动的文件',
  'model steps': '切换模型步骤',
  'tree limits': '智能体树的上限',
}

const featureName = (feature: string): string => (language() === 'zh' && FEATURES_ZH[feature]) || feature

export function Notices(): ReactNode {
  const { rivals = [], unavailable = [] } = useLive('status.get', {}).value ?? {}
  const report = useLive('switch.report', {}).value
  const files = report && !report.dismissed ? report.files : []
  if (rivals.length + unavailable.length + files.length === 0) return null
  const pages = service('pluginNavigation')
  return (
    <Surface css={css} className="tw-notices">
      {rivals.map((name) => (
        <Notice
          key={name}
          tone="warn"
          title={t('rival', { name })}
          actions={
            pages && (
              <Button small onClick={() => pages.openBundle(name)}>
                {t('openPlugin')}
              </Button>
            )
          }
        >
          {t('rivalWhy')}
        </Notice>
      ))}
      {unavailable.length > 0 && (
        <Notice title={t('unavailable')}>
          {unavailable.map(({ feature, reason }) => `${featureName(feature)}: ${said(reason)}`).join('\n')}
        </Notice>
      )}
      {files.length > 0 && <SwitchOver files={files} />}
    </Surface>
  )
}
