// By the second half of a double tap or click, another card or button may lie under it. That half is dropped.

// Some phones count every tap as a first one, so taps are also told by their time and place.
const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 40;

export function dropDoubleTaps(): void {
  let touch = false;
  let first: MouseEvent | undefined;

  function isSecond(click: MouseEvent): boolean {
    if (!touch || !first || !click.detail) return click.detail > 1;
    const distance = Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY);
    return click.timeStamp - first.timeStamp < DOUBLE_TAP_MS && distance < DOUBLE_TAP_PX;
  }

  function onClick(click: MouseEvent) {
    const control = (click.target as Element).closest("a, button");
    const repeats = control?.closest(".stepper") && control === first?.target;
    if (control && !repeats && isSecond(click)) {
      click.preventDefault();
      click.stopPropagation();
    } else first = click;
  }

  addEventListener("pointerdown", ({ pointerType }) => (touch = pointerType !== "mouse"), true);
  addEventListener("click", onClick, true);
}
