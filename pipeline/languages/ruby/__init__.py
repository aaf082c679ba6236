"""Ruby."""

from functools import partial

from ..language import Language, Linking, SymbolText, has_title
from ..modules import find_by_file_name
from ..runners import ruby_runner
from .rails import RAILS_ROUTES
from .sinatra import SINATRA_ROUTES


def _other_names(member: SymbolText) -> list[str]:
    """`cart.total = 1` calls `total=`."""
    return [member.name[:-1]] if member.name.endswith("=") and member.name[:-1].isidentifier() else []


LANGUAGE = Language(
    name="ruby",
    suffixes=("rb", "rake", "gemspec", "ru", "rbi", "rbw", "podspec", "jbuilder", "rabl", "thor"),
    other_names=(
        *"gemfile rakefile podfile vagrantfile brewfile guardfile capfile fastfile appfile berksfile".split(),
        *"dangerfile thorfile puppetfile appraisals .irbrc .pryrc jruby".split(),
    ),
    queries=("ruby/ruby.scm", "ruby/generated.scm"),
    reference_queries=("ruby/references.scm",),
    routes=(RAILS_ROUTES, SINATRA_ROUTES),
    linking=Linking.NAMESPACES,
    find_module=partial(find_by_file_name, implied_suffix=".rb"),
    import_suffixes=("rb",),
    wildcards_open_namespaces=False,
    sigils=b"$@",
    calls_without_parentheses=True,
    # With no receiver, `new` gives an object of the current class.
    self_words=("self", "new"),
    implicit_self=True,
    modules_own_methods=True,
    is_test_case=has_title,
    hoists_variables=True,
    is_typed=False,
    has_extensions=True,
    reopens_classes=True,
    other_names_of=_other_names,
    test_runner=ruby_runner,
    static_prefixes=(b"def self.",),
    super_calls_same_method=True,
)
