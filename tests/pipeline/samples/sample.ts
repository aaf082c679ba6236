export interface Line {
  price(): Price;
}
type Price = number;
enum Colour { Red }

export function load(path: string): string;
export function load(path: any) {
  return path;
}

@Injectable()
export class Cart {
  @Memo({
    size: 1,
  })
  total(): number {
    return 0;
  }
}
