// What floats over the canvas: its tools, the palette and the menus.
import { MiniMap, useReactFlow, useViewportStore } from '@xyflow/react'
import { Map as MapIcon, Plus, Workflow } from 'lucide-react'
import type { MouseEvent, ReactNode } from 'react'
import {
  attempt,
  Button,
  below,
  Empty,
  type FlowEditorProps,
  IconButton,
  MenuList,
  portLabel,
  visitTone,
} from '../../shared/index.ts'
import { t } from '../words.ts'
import { useEditor, useView } from '../workbench.ts'
import { type Command, type Commands, stepMenu } from './commands.ts'
import type { CardNode } from './elements.ts'
import { Palette } from './palette.tsx'

const MINIMAP_WIDTH = 112

const miniClass = ({ data }: CardNode) => (data.visit ? `tw-mini-${visitTone(data.visit)}` : '')

/** It has a strip of its own beside the cards, so it covers none. */
export function Overview(): ReactNode {
  const height = useViewportStore((state) => state.height)
  return (
    <div className="tw-canvas-overview" style={{ width: MINIMAP_WIDTH }}>
      <MiniMap<CardNode>
        pannable
        zoomable
        ariaLabel={t('minimap')}
        nodeBorderRadius={16}
        nodeClassName={miniClass}
        style={{ width: MINIMAP_WIDTH, height: height || MINIMAP_WIDTH }}
      />
    </div>
  )
}

function Tool({ command: { label, icon, keys, disabled, onSelect } }: { command: Command }): ReactNode {
  const { focusCanvas } = useEditor()
  const click = (event: MouseEvent) => {
    void attempt(onSelect())
    // After a mouse click the keys go on working, also if the button is now disabled.
    if (event.detail) focusCanvas()
  }
  return <IconButton icon={icon} label={label} title={`${label} (${keys})`} disabled={disabled} onClick={click} />
}

interface OverlaysProps extends Pick<FlowEditorProps, 'empty' | 'stepActions'> {
  commands: Commands
  blank: boolean
  onMenu(event: MouseEvent): void
}

export function Overlays({ commands, blank, onMenu, empty, stepActions }: OverlaysProps): ReactNode {
  const { bench, locked } = useEditor()
  const { screenToFlowPosition } = useReactFlow()
  const { palette, menu, linking, minimap } = useView((state) => state)
  const isInner = !!bench.level.outer
  const all = commands.all()
  const addButton = (primary: boolean) => (
    <Button
      small={!primary}
      variant={primary ? 'primary' : 'ghost'}
      icon={Plus}
      aria-expanded={!!palette}
      onClick={(event) =>
        palette ? bench.show({ palette: undefined }) : commands.openPalette(below(event.currentTarget))
      }
    >
      {t('addStep')}
    </Button>
  )
  const menuItems = () => {
    if (!menu) return []
    if (menu.step !== undefined) return [all.open, ...stepMenu(commands, stepActions?.(menu.step))]
    const addHere = () => commands.openPalette(menu.screen, { at: screenToFlowPosition(menu.screen) })
    const adding = [{ ...all.add, label: t('addStep'), onSelect: addHere }, all.paste]
    return blank ? adding : [...adding, all.selectAll, all.tidy, all.fit]
  }
  return (
    <>
      {blank && !locked && (
        // biome-ignore lint/a11y/noStaticElementInteractions: it stands in for the canvas, whose keys do the same
        <div className="tw-canvas-empty" onContextMenu={onMenu}>
          <Empty
            icon={Workflow}
            title={t(isInner ? 'noStepsYet' : 'emptyTitle')}
            hint={isInner ? undefined : t('emptyHint')}
          >
            {addButton(true)}
          </Empty>
          {!isInner && empty}
        </div>
      )}
      {!locked && !blank && <div className="tw-canvas-tools tw-canvas-edit">{addButton(false)}</div>}
      {!blank && (
        <div className="tw-canvas-tools tw-canvas-view">
          {[all.zoomOut, all.zoomIn, all.fit, ...(locked ? [] : [all.tidy])].map((command) => (
            <Tool key={command.keys} command={command} />
          ))}
          <IconButton
            icon={MapIcon}
            label={t('minimap')}
            active={!!minimap}
            onClick={() => bench.show({ minimap: !minimap })}
          />
        </div>
      )}
      <div className="tw-canvas-hint" role="status">
        {linking && `${portLabel(linking.port)} → ${t('linking')}`}
      </div>
      {palette && !locked && (
        <Palette
          at={palette.screen}
          onClose={() => bench.show({ palette: undefined })}
          onPick={(kind) => {
            bench.show({ palette: undefined })
            commands.add(kind, palette.slot)
          }}
        />
      )}
      {menu && <MenuList at={menu.screen} items={menuItems()} onClose={() => bench.show({ menu: undefined })} />}
    </>
  )
}
