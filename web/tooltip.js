// A box of text beside the pointer. The keyboard gets the same from a line under each chart.

const TOOLTIP_GAP = 14;
const tooltip = element("div", { id: "tooltip", hidden: "", "aria-hidden": true });

function hideTooltip() {
  tooltip.hidden = true;
}

function showTooltip({ clientX, clientY }, ...children) {
  if (!tooltip.isConnected) document.body.append(tooltip);
  fill(tooltip, children).hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const { offsetWidth, offsetHeight } = tooltip;
  const left = Math.max(0, Math.min(clientX + TOOLTIP_GAP, clientWidth - offsetWidth - 4));
  const fitsBelow = clientY + TOOLTIP_GAP + offsetHeight <= clientHeight;
  const top = fitsBelow ? clientY + TOOLTIP_GAP : clientY - TOOLTIP_GAP - offsetHeight;
  tooltip.style.translate = `${left}px ${top}px`;
}

for (const event of ["scroll", "keydown", "popstate"]) addEventListener(event, hideTooltip, true);
