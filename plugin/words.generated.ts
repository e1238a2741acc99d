// Generated from crates/words/catalogue/*/host.ftl. To refresh: UPDATE=1 cargo test -p turnwise-words
import type { Words } from './protocol.generated.ts'

type Argument = string | number | Words

const en = (value: Argument) => (typeof value === 'object' ? value.message : value)
const zh = (value: Argument) => (typeof value === 'object' ? (value.messageZh ?? value.message) : value)

export const cannotAttach = ({ name, why }: Record<'name' | 'why', Argument>): Words => ({
  message: `Cannot attach "${en(name)}": ${en(why)}`,
  messageZh: `无法添加附件 "${zh(name)}"：${zh(why)}`,
})

export const cannotUseModel = ({ model, why }: Record<'model' | 'why', Argument>): Words => ({
  message: `Cannot use ${en(model)}: ${en(why)}`,
  messageZh: `无法使用 ${zh(model)}：${zh(why)}`,
})

export const commandWithAttachments = ({ name }: Record<'name', Argument>): Words => ({
  message: `/${en(name)} cannot take a step's attachments.`,
  messageZh: `/${zh(name)} 不能接收步骤的附件。`,
})

export const engineNotStarted = ({ platform, program, why }: Record<'platform' | 'program' | 'why', Argument>): Words => ({
  message: `Cannot start the Turnwise engine at ${en(program)} (${en(why)}). Install a dsh-turnwise package that has it for ${en(platform)}, or set TURNWISE_ENGINE to a turnwise program.`,
  messageZh: `无法启动位于 ${zh(program)} 的 Turnwise 引擎（${zh(why)}）。请安装带有 ${zh(platform)} 引擎的 dsh-turnwise 包，或把 TURNWISE_ENGINE 设为一个 turnwise 程序。`,
})

export const engineStopped = ({ how, said }: Record<'how' | 'said', Argument>): Words => ({
  message: `The Turnwise engine stopped (${en(how)}).${en(said)}`,
  messageZh: `Turnwise 引擎已停止（${zh(how)}）。${zh(said)}`,
})

export const engineUnreachable = ({ path, why }: Record<'path' | 'why', Argument>): Words => ({
  message: `Cannot reach the Turnwise engine at ${en(path)}: ${en(why)}`,
  messageZh: `无法连接位于 ${zh(path)} 的 Turnwise 引擎：${zh(why)}`,
})

export const exitStatus = ({ status }: Record<'status', Argument>): Words => ({
  message: `exit status ${en(status)}`,
  messageZh: `退出码 ${zh(status)}`,
})

export const fileTooLarge = ({ limit }: Record<'limit', Argument>): Words => ({
  message: `it is larger than ${en(limit)} MiB`,
  messageZh: `它超过了 ${zh(limit)} MiB`,
})

export const modelMenu = (): Words => ({
  message: `This DSH's model menu does not follow a flow's switch.`,
  messageZh: `这个 DSH 的模型菜单不会跟随流程切换。`,
})

export const noCommand = ({ name }: Record<'name', Argument>): Words => ({
  message: `DSH has no command "${en(name)}".`,
  messageZh: `DSH 中没有命令 "${zh(name)}"。`,
})

export const noFolder = ({ path }: Record<'path', Argument>): Words => ({
  message: `The folder ${en(path)} does not exist.`,
  messageZh: `目录 ${zh(path)} 不存在。`,
})

export const noMethod = ({ method, service }: Record<'method' | 'service', Argument>): Words => ({
  message: `This DSH has no ${en(service)}.${en(method)}.`,
  messageZh: `这个 DSH 没有 ${zh(service)}.${zh(method)}。`,
})

export const noService = ({ name }: Record<'name', Argument>): Words => ({
  message: `This needs DSH's "${en(name)}" service, which this profile does not have.`,
  messageZh: `此操作需要 DSH 的 "${zh(name)}" 服务，但当前配置档没有它。`,
})

export const noSession = ({ id }: Record<'id', Argument>): Words => ({
  message: `DSH has no session "${en(id)}".`,
  messageZh: `DSH 中没有会话 "${zh(id)}"。`,
})

export const noTool = ({ names }: Record<'names', Argument>): Words => ({
  message: `DSH offers this agent no tool named ${en(names)}.`,
  messageZh: `DSH 没有向该智能体提供名为 ${zh(names)} 的工具。`,
})

export const notAFile = (): Words => ({
  message: `it is not a file`,
  messageZh: `它不是文件`,
})

export const notAMainSession = ({ id }: Record<'id', Argument>): Words => ({
  message: `"${en(id)}" is a subagent; this needs a main session.`,
  messageZh: `"${zh(id)}" 是子智能体，而此操作需要主会话。`,
})

export const notForThePage = ({ method }: Record<'method', Argument>): Words => ({
  message: `The page cannot call "${en(method)}".`,
  messageZh: `页面不能调用 "${zh(method)}"。`,
})

export const notInCopy = ({ path }: Record<'path', Argument>): Words => ({
  message: `DSH did not confine the subagent to its copy ${en(path)}, so it was given no task.`,
  messageZh: `DSH 没有把子智能体限制在它的副本 ${zh(path)} 中，因此没有给它任务。`,
})

export const providerOffers = ({ models }: Record<'models', Argument>): Words => ({
  message: `its provider offers ${en(models)}`,
  messageZh: `它的服务商只提供 ${zh(models)}`,
})

export const providerOffersNone = (): Words => ({
  message: `its provider offers no models`,
  messageZh: `它的服务商没有提供任何模型`,
})

export const replyCutOff = (): Words => ({
  message: `The reply was cut off.`,
  messageZh: `回复中断了。`,
})

export const roundedNumber = ({ path, value }: Record<'path' | 'value', Argument>): Words => ({
  message: `The number in \`${en(path)}\` is too long for JavaScript, which may have rounded it to ${en(value)}. Send it as text, in quotes.`,
  messageZh: `\`${zh(path)}\` 中的数字对 JavaScript 来说太长，可能已被舍入为 ${zh(value)}。请加上引号，以文本形式发送。`,
})

export const terminalEnded = (): Words => ({
  message: `The turnwise command that started this DSH has ended.`,
  messageZh: `启动这个 DSH 的 turnwise 命令已经结束。`,
})

export const treeLimits = (): Words => ({
  message: `Set maxDepth and maxActiveSubagents in DSH's own settings.`,
  messageZh: `请在 DSH 自己的设置中填写 maxDepth 和 maxActiveSubagents。`,
})

export const turnBlocked = (): Words => ({
  message: `DSH refused the turn. The session may be archived, or a hook may have rejected the message.`,
  messageZh: `DSH 拒绝了这一轮对话。会话可能已归档，或消息被钩子拦截。`,
})

export const unknownDelivery = (): Words => ({
  message: `This DSH delivers messages to subagents in a way that Turnwise does not know.`,
  messageZh: `Turnwise 不支持这个 DSH 向子智能体投递消息的方式。`,
})
