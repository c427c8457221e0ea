export function fare(metres: number, minutes: number, hour: number, riders: number, code: string): number {
  const divided = (a: number, b: number) => Math.floor(a / b);
  hour %= 24;
  riders = Math.min(Math.max(riders, 1), 6);
  let byDistance = divided(metres * 185, 1000);
  if (metres > 20_000) {
    byDistance -= divided((metres - 20_000) * 40, 1000);
  }
  let total = 320 + byDistance + Math.max(minutes - divided(metres, 400), 0) * 55;
  if (hour < 6 || hour >= 22) {
    total = divided(total * 125, 100);
  } else if (hour >= 16 && hour < 19) {
    total += 250;
  }
  if (riders > 4) {
    total += 300 * (riders - 4);
  }
  code = code.replace(/^ +| +$/g, "");
  if (code.startsWith("AIR")) {
    total = Math.max(total, 4500);
  } else if (code === "SENIOR") {
    total -= divided(total, 5);
  }
  return divided(total + 9, 10) * 10;
}
