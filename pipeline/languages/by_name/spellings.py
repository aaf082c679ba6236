"""How the users of these languages write a name, where it is not `Owner.name` or `Owner::name`."""

import re

# `build.o`, `docs/html`
WHOLE_NAME = re.compile(r"(?P<name>\S++)")
# `shop.cart/total`, `#'cart/total`
CLOJURE = re.compile(r"\A(?:#')?(?P<owner>[\w.-]++)/(?P<name>\S++)")
# `cart:total/1`, `&Shop.Cart.total/1`, `?LIMIT`, `@limit`
WITH_ARITY = re.compile(r"\A[&:?#@]?(?:(?P<owner>[\w.]{1,200})[.:])?(?P<name>\w++[?!]?)(?:/\d++)?")
# `cart%total`
FORTRAN = re.compile(r"(?:(?P<owner>\w++)(?:%|::|\.))?(?P<name>\w++)")
# `(<+>)`, and `List.map` for the file list.ml
OPERATOR = re.compile(r"(?:(?P<owner>[A-Z][\w.]{0,200})\.)?\(?(?P<name>[^\s()]++)\)?")
# `$Shop::Cart::VERSION`, `&total`, `@twice`
WITH_SIGIL = re.compile(r"[$@%&](?:(?P<owner>[\w:]{1,200})(?:::|\.))?(?P<name>\w++)")
# `-[Cart total:rounded:]`, `Cart.total:`, `total:rounded:`
SELECTOR = re.compile(r"[-+]?\[?(?:(?P<owner>\w++)(?:\(\w*+\))?[ .#])?(?P<name>\w++)(?::[\w:]*+)?\]?")
# `[Cart]::total`, `$limit`
POWERSHELL = re.compile(r"(?:\[?(?P<owner>\w++)\]?(?:::|\.))?\$?(?P<name>[\w-]++)")
# `/shop.v1.Till/Pay`
RPC_PATH = re.compile(r"\A/?(?P<owner>[\w.]++)/(?P<name>\w++)")
# `shop::print.cart`, `Cart$total`
R = re.compile(r"(?:[\w.]++:::?+)?(?:(?P<owner>[\w.]++)[$@])?(?P<name>[\w.]++|%[^%\s]*+%)")
# `[dbo].[Pay Out]`, `"shop"."carts"`. A definition may leave out the default schema.
SQL = re.compile(
    r"""(?:["`\[]?(?i:public|dbo|main)["`\]]?\.|["`\[]?(?P<owner>\w++)["`\]]?\.)?["`\[]?(?P<name>[\w $]++)["`\]]?"""
)
# `data.aws_ami.base`, `module.net.aws_subnet.main[0]`
TERRAFORM = re.compile(r"\A(?:module\.[\w-]++\.){0,9}(?:data\.)?(?P<owner>[\w-]++)\.(?P<name>[\w-]++)(?:\[.*+)?")
